package dev.weft.admission.access;

import dev.weft.admission.jobs.StoredJobs;
import dev.weft.contracts.access.Role;
import dev.weft.platform.web.Caller;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.Map;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerInterceptor;
import org.springframework.web.servlet.HandlerMapping;
import org.springframework.web.servlet.config.annotation.InterceptorRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** Every route below a job's own, such as its logs and its cancellation, is for the job's owner and for admins. */
@Component
class OwnersOnly implements HandlerInterceptor, WebMvcConfigurer {
    private static final String BELOW_A_JOB = "/v1/jobs/{id}/";

    private final StoredJobs jobs;

    OwnersOnly(StoredJobs jobs) {
        this.jobs = jobs;
    }

    @Override
    public void addInterceptors(InterceptorRegistry registry) {
        registry.addInterceptor(this);
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        if (String.valueOf(request.getAttribute(HandlerMapping.BEST_MATCHING_PATTERN_ATTRIBUTE))
                        .startsWith(BELOW_A_JOB)
                && request.getAttribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE)
                        instanceof Map<?, ?> variables) {
            Caller caller = Caller.of(request);
            String id = String.valueOf(variables.get("id"));
            if (caller.role() != Role.ADMIN) {
                caller.checkActsFor(jobs.get(id).user(), "the job " + id);
            }
        }
        return true;
    }
}
