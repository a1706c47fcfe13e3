package dev.weft.gateway.forwarding;

import dev.weft.contracts.json.WireName;
import dev.weft.gateway.GatewaySettings;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.FailoverUrls;
import java.net.URI;
import java.util.List;

/** An inner service that answers some of the API's routes. */
public enum Upstream implements WireName {
    ADMISSION,
    ALLOCATOR,
    FORECAST;

    /** Refuses a setting that is no plain HTTP address. */
    public FailoverUrls urls(GatewaySettings settings) {
        List<URI> urls = switch (this) {
            case ADMISSION -> List.of(settings.admissionUrl());
            case ALLOCATOR -> settings.allocatorUrl();
            case FORECAST -> List.of(settings.forecastUrl());
        };
        for (URI url : urls) {
            if (!"http".equalsIgnoreCase(url.getScheme()) || url.getHost() == null) {
                throw new IllegalArgumentException(
                        "weft.gateway." + wireName() + "-url must be http://HOST:PORT, not " + url);
            }
        }
        return new FailoverUrls(urls);
    }

    public ApiException unavailable(String trouble) {
        return ApiException.unavailable("the " + wireName() + " service " + trouble + "; try again");
    }
}
