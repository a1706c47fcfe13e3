package dev.weft.admission.access;

import dev.weft.admission.bundles.StoredBundles;
import dev.weft.admission.jobs.StoredJobs;
import dev.weft.admission.services.StoredReplicas;
import dev.weft.contracts.access.HostProtocol;
import dev.weft.contracts.bus.ReplicaChanged;
import dev.weft.contracts.files.Bundles;
import dev.weft.contracts.jobs.JobView;
import dev.weft.contracts.services.ReplicaId;
import dev.weft.platform.web.ApiException;
import dev.weft.platform.web.Caller;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Base64;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Gives a host the bundle of an attempt, for as long as that attempt is its to run. */
@RestController
class LaunchBundles {

    private final StoredJobs jobs;
    private final StoredReplicas replicas;
    private final StoredBundles bundles;

    LaunchBundles(StoredJobs jobs, StoredReplicas replicas, StoredBundles bundles) {
        this.jobs = jobs;
        this.replicas = replicas;
        this.bundles = bundles;
    }

    @GetMapping(HostProtocol.BUNDLES + "/{id}/{number}/{bundle}")
    HostProtocol.BundlePiece piece(
            @PathVariable String id,
            @PathVariable int number,
            @PathVariable String bundle,
            @RequestParam(defaultValue = "0") int offset,
            HttpServletRequest request) {
        Caller host = Caller.of(request);
        String owner;
        boolean isItsOwn;
        if (ReplicaId.parse(id).isPresent()) {
            ReplicaChanged replica = replicas.find(id).orElseThrow(() -> LaunchSecrets.notAssigned(host));
            LaunchSecrets.checkAssigned(host, number, List.of(replica.attempt()));
            owner = replica.user();
            isItsOwn = bundles.isOfService(replica.service(), owner, bundle);
        } else {
            JobView job = jobs.get(id);
            LaunchSecrets.checkAssigned(host, number, job.attempts());
            owner = job.user();
            isItsOwn = bundle.equals(job.spec().launch().bundle());
        }
        if (!isItsOwn) {
            throw new ApiException(HttpStatus.NOT_FOUND, Bundles.NO_SUCH_BUNDLE, id + " does not use this bundle");
        }
        return new HostProtocol.BundlePiece(
                bundles.size(owner, bundle), Base64.getEncoder().encodeToString(bundles.read(owner, bundle, offset)));
    }
}
