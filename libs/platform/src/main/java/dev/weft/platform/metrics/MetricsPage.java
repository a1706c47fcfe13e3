package dev.weft.platform.metrics;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.stereotype.Controller;
import org.springframework.web.bind.annotation.GetMapping;

/** The page that Prometheus scrapes: Micrometer's meters, and what each {@link MultiCollector} bean finds when asked. */
@Controller
public class MetricsPage {
    public static final String PATH = "/metrics";

    private final PrometheusTextFormatWriter format = PrometheusTextFormatWriter.create();
    private final List<MultiCollector> sources = new CopyOnWriteArrayList<>();

    MetricsPage(PrometheusRegistry meters, ObjectProvider<MultiCollector> collectors) {
        // The collectors come first, since one may add or remove meters.
        collectors.forEach(sources::add);
        sources.add(meters::scrape);
    }

    /** Shows the metrics of another service of the same JVM here too. Their label {@code component} tells them apart. */
    public void include(MetricsPage other) {
        sources.addAll(other.sources);
    }

    @GetMapping(PATH)
    void scrape(HttpServletResponse response) throws IOException {
        var all = new MetricSnapshots(
                sources.stream().flatMap(source -> source.collect().stream()).toList());
        response.setContentType(format.getContentType());
        format.write(response.getOutputStream(), all);
    }
}
