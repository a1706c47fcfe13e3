package dev.weft.forecast;

import dev.weft.contracts.api.EstimateQuery;
import dev.weft.contracts.api.ForecastsView;
import dev.weft.forecast.hours.EstimateScores;
import dev.weft.forecast.hours.JobForecasts;
import dev.weft.forecast.traffic.TrafficForecasts;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Serves the forecasts with their measured errors, and the estimate for a dry run. */
@RestController
class ForecastRoutes {
    private final JobForecasts jobs;
    private final EstimateScores scores;
    private final TrafficForecasts traffic;

    ForecastRoutes(JobForecasts jobs, EstimateScores scores, TrafficForecasts traffic) {
        this.traffic = traffic;
        this.jobs = jobs;
        this.scores = scores;
    }

    @GetMapping("/v1/forecasts")
    ForecastsView forecasts(HttpServletRequest request) {
        QueryRules.allowOnly(request);
        return new ForecastsView(scores.byType(), traffic.latest());
    }

    @PostMapping(EstimateQuery.PATH)
    EstimateQuery.Answer estimate(@RequestBody EstimateQuery query) {
        return jobs.estimate(query);
    }
}
