package dev.weft.simulator.trace;

import dev.weft.tables.Column;
import java.util.List;

/** What a trace can say about a job, and the headings that it goes by. */
enum JobColumn implements Column {
    ID("id job_id job_id_raw job job_number task_id pod_id pod_name pod name"),
    SUBMIT("submit_s submit submit_time submit_time_s submit_seconds submit_date submitted submitted_at submitted_time"
            + " submission submission_time arrival arrival_s arrival_time created created_at creation_time"
            + " creation_timestamp timestamp"),
    ELIGIBLE("eligible"),
    START("start_s start start_time start_time_s start_date started started_at scheduled_time scheduled_at"),
    END("end_s end end_time end_time_s end_date ended ended_at finish_time finished finished_at completion_time"
            + " deletion_time deletion_timestamp deleted_at"),
    DURATION("duration_s duration duration_sec duration_secs duration_seconds run_time run_time_s run_time_seconds"
            + " elapsed_raw elapsed elapsed_s elapsed_time duration_ms duration_min duration_minutes run_time_minutes"
            + " duration_h duration_hours run_time_hours"),
    GPUS("gpus gpu num_gpus num_gpu gpu_num gpu_count n_gpus n_gpu number_of_gpus gpus_requested requested_gpus"),
    /** The thousandths of a GPU that a Kubernetes pod asked for. */
    GPU_MILLI("gpu_milli"),
    MIN_GPUS("min_gpus min_gpu gpus_min gpu_min min_num_gpus num_gpus_min minimum_gpus"),
    MAX_GPUS("max_gpus max_gpu gpus_max gpu_max max_num_gpus num_gpus_max maximum_gpus"),
    TIME_LIMIT("time_limit_s time_limit_sec time_limit_secs time_limit_seconds time_limit_raw time_limit_min"
            + " time_limit_mins time_limit_minutes time_limit_h time_limit_hours time_limit_ms time_limit"
            + " wall_time_limit requested_wall_time wall_time_req requested_time req_time max_run_time"),
    PRIORITY("priority prio job_priority"),
    ALLOCATED("alloc_tres"),
    REQUESTED("req_tres"),
    USER("user user_name user_id owner uid"),
    QUEUE("queue partition queue_name vc"),
    NAME("name job_name"),
    TYPE("type job_type"),
    STATE("state status job_state job_status pod_phase");

    private final String headings;

    JobColumn(String headings) {
        this.headings = headings;
    }

    @Override
    public List<String> headings() {
        return List.of(headings.split(" ", -1));
    }
}
