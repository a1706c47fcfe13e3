package dev.weft.admission.bundles;

import dev.weft.contracts.api.Page;
import dev.weft.contracts.files.BundleRequest;
import dev.weft.contracts.files.BundleView;
import dev.weft.contracts.files.Bundles;
import dev.weft.contracts.files.StoredBundle;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.JsonField;
import dev.weft.contracts.schema.TextFormat;
import dev.weft.platform.web.Bodies;
import dev.weft.platform.web.Caller;
import dev.weft.platform.web.QueryRules;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Takes a bundle in pieces, so that no service holds a whole archive and a broken upload goes on where it was. */
@RestController
class BundleRoutes {

    private final StoredBundles bundles;

    BundleRoutes(StoredBundles bundles) {
        this.bundles = bundles;
    }

    @PutMapping("/v1/bundles/{id}")
    BundleView begin(@PathVariable String id, HttpServletRequest request) throws IOException {
        BundleRequest asked = Bodies.record(request, BundleRequest.class);
        QueryRules.allowOnly(request);
        return bundles.begin(Caller.of(request).user(), checked(id), asked.size());
    }

    @PutMapping("/v1/bundles/{id}/content")
    BundleView append(@PathVariable String id, @RequestParam(defaultValue = "0") int offset, HttpServletRequest request)
            throws IOException {
        byte[] piece = Bodies.read(request, Bundles.PIECE_BYTES / 1024);
        QueryRules.allowOnly(request, "offset");
        return bundles.append(Caller.of(request).user(), checked(id), offset, piece);
    }

    @GetMapping("/v1/bundles")
    Page<StoredBundle> list(
            @RequestParam(defaultValue = QueryRules.DEFAULT_LIMIT) int limit,
            @RequestParam(defaultValue = "") String cursor,
            HttpServletRequest request) {
        QueryRules.allowOnly(request, "limit", "cursor");
        QueryRules.checkLimit(limit);
        return bundles.list(Caller.of(request).user(), cursor, limit);
    }

    @DeleteMapping("/v1/bundles/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void delete(@PathVariable String id, HttpServletRequest request) {
        QueryRules.allowOnly(request);
        bundles.delete(Caller.of(request).user(), checked(id));
    }

    private static String checked(String id) {
        return TextFormat.BUNDLE_ID.read(new JsonField("id", Json.MAPPER.stringNode(id)));
    }
}
