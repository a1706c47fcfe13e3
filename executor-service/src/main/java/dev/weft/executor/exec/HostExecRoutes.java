package dev.weft.executor.exec;

import dev.weft.contracts.bus.AttemptId;
import dev.weft.contracts.exec.ExecInput;
import dev.weft.contracts.exec.ExecOutput;
import dev.weft.contracts.exec.ExecRequest;
import dev.weft.contracts.exec.ExecSession;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The exec routes. Only admission calls them, after it has authorised the user and validated the bodies. */
@RestController
@RequestMapping("/internal/exec/{jobId}")
class HostExecRoutes {
    private final HostExecSessions sessions;

    HostExecRoutes(HostExecSessions sessions) {
        this.sessions = sessions;
    }

    @PostMapping
    @ResponseStatus(HttpStatus.CREATED)
    ExecSession open(
            @PathVariable String jobId,
            @RequestParam String host,
            @RequestParam int attempt,
            @RequestParam(defaultValue = "") String user,
            @RequestBody ExecRequest request) {
        return sessions.openFor(user, host, new AttemptId(jobId, attempt), request);
    }

    @PostMapping("/{id}/input")
    ExecInput.Receipt write(@PathVariable String jobId, @PathVariable String id, @RequestBody ExecInput piece)
            throws InterruptedException {
        return sessions.find(jobId, id).write(piece);
    }

    @GetMapping("/{id}/output")
    ExecOutput read(@PathVariable String jobId, @PathVariable String id, @RequestParam int sequence)
            throws InterruptedException {
        return sessions.find(jobId, id).read(sequence);
    }

    @DeleteMapping("/{id}")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void end(@PathVariable String jobId, @PathVariable String id) {
        sessions.end(jobId, id);
    }
}
