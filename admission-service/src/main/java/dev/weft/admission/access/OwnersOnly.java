package dev.weft.admission.access;

import dev.weft.admission.jobs.JobManagers;
import dev.weft.admission.jobs.StoredJobs;
import dev.weft.platform.web.Caller;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Map;
import java.util.Set;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/**
 * Every route below a job's own, such as its files and its shell, is for the job's owner and for admins. Only those that
 * are listed here are for its queue's admins too.
 */
@Component
class OwnersOnly implements HandlerInterceptor, WebMvcConfigurer {
    private static final String BELOW_A_JOB = "/v1/jobs/{id}/";

    private static final Set<String> ALSO_FOR_QUEUE_ADMINS = Set.of(
            "GET /v1/jobs/{id}/logs", "POST /v1/jobs/{id}/cancel", "PUT /v1/jobs/{id}/priority", "PATCH /v1/jobs/{id}");

    private final StoredJobs jobs;
    private final JobManagers managers;

    OwnersOnly(StoredJobs jobs, JobManagers managers) {
        this.managers = managers;
        this.jobs = jobs;
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        String path = String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE));
        boolean forQueueAdmins = ALSO_FOR_QUEUE_ADMINS.contains(request.getMethod() + " " + path);
        if ((forQueueAdmins || path.startsWith(BELOW_A_JOB))
                && request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE)
                        instanceof Map<?, ?> variables) {
            Caller caller = Caller.of(request);
            String id = String.valueOf(variables.get("id"));
            if (caller.isAdmin()) {
                return true;
            } else if (forQueueAdmins) {
                managers.check(caller, jobs.get(id), response);
            } else {
                caller.checkActsFor(jobs.get(id).user(), "the job " + id);
            }
        }
        return true;
    }
}
