package dev.weft.client.api;

import dev.weft.client.api.ApiFailure.Kind;
import dev.weft.contracts.api.Names;
import dev.weft.contracts.api.Page;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** What the groups of routes share: paging, and names in paths. */
abstract class RouteGroup {
    private static final int MAX_PAGE_ITEMS = 1000;

    static final Pattern PATH_WORD = Pattern.compile("\\w[\\w.-]*");

    final HttpTransport transport;

    RouteGroup(HttpTransport transport) {
        this.transport = transport;
    }

    /**
     * Reads up to {@code limit} items. It never asks for more, so the returned cursor continues right after the last
     * one.
     */
    Page<JsonNode> pages(String path, Query filter, int limit) {
        List<JsonNode> items = new ArrayList<>();
        String cursor = null;
        do {
            int wanted = Math.min(limit - items.size(), MAX_PAGE_ITEMS);
            JsonNode page = transport.get(path + filter.with("limit", wanted).with("cursor", cursor));
            if (!page.path("items").isArray()) {
                throw new ApiFailure(
                        Kind.UNANSWERED, "the reply to " + path + " is not a list: is that Weft's address?");
            }
            page.path("items").forEach(items::add);
            cursor = page.path("next").stringValue(null);
        } while (cursor != null && items.size() < limit);
        return new Page<>(items, cursor);
    }

    static String namedPath(String kind, String name) {
        if (!Names.isName(name)) {
            throw new ApiFailure(Kind.REFUSED, "a " + kind + " is named by " + Names.RULE);
        }
        return "/v1/" + kind + "s/" + name;
    }
}
