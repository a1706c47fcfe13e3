package dev.weft.forecast.hours;

import dev.weft.contracts.bus.HostRegistered;
import dev.weft.contracts.bus.HostUnregistered;
import dev.weft.forecasting.hours.GpuSpeed;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Repository;

/** Each pool's GPU model. It is stored, since a host's registration may go to another instance than its pool's jobs. */
@Repository
class PoolGpus {
    private final JdbcTemplate jdbc;

    PoolGpus(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    void record(HostRegistered host) {
        jdbc.update("""
                insert into host (pool, name, gpu_model) values (?, ?, coalesce(?, ''))
                on conflict (pool, name) do update set gpu_model = excluded.gpu_model""", host.pool(), host.host(), host.gpuModel());
    }

    void record(HostUnregistered host) {
        jdbc.update("delete from host where pool = ? and name = ?", host.pool(), host.host());
    }

    /** The speed of the commonest GPU model among the pool's hosts that have GPUs. */
    GpuSpeed speed(String pool) {
        return GpuSpeed.of(String.valueOf(jdbc.queryForObject("""
                select coalesce((select gpu_model from host where pool = ? and gpu_model <> ''
                                 group by gpu_model order by count(*) desc, gpu_model limit 1), '')""", String.class, pool)));
    }
}
