package dev.weft.platform.web;

import static java.util.Objects.requireNonNullElse;

import dev.weft.contracts.api.ApiProblem;
import dev.weft.contracts.json.Json;
import dev.weft.contracts.schema.InvalidRequestException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.catalina.connector.ClientAbortException;
import org.apache.tomcat.util.http.InvalidParameterException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.web.ErrorResponse;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.async.AsyncRequestNotUsableException;
import org.springframework.web.method.annotation.MethodArgumentTypeMismatchException;
import org.springframework.web.servlet.NoHandlerFoundException;
import org.springframework.web.servlet.resource.NoResourceFoundException;

/** Turns every failure of a request into an RFC 9457 problem with a stable code. */
@RestControllerAdvice
public class ProblemReplies {
    private static final Logger LOG = LoggerFactory.getLogger(ProblemReplies.class);

    /** The classes of SQL state for a broken connection, a lack of resources, and a server that stops or starts. */
    private static final Set<String> OUTAGE_STATES = Set.of("08", "53", "57");

    /** Every rate limit allows at least one request a second. */
    private static final String RETRY_AFTER_SECONDS = "1";

    /** For a servlet filter, which exception handlers do not reach. */
    public static void write(ApiException refusal, HttpServletResponse response) throws IOException {
        ApiProblem problem = refusal.problem();
        response.setStatus(problem.status());
        if (problem.status() == HttpStatus.TOO_MANY_REQUESTS.value()) {
            response.setHeader(HttpHeaders.RETRY_AFTER, RETRY_AFTER_SECONDS);
        }
        response.setContentType(MediaType.APPLICATION_PROBLEM_JSON_VALUE);
        response.getOutputStream().write(Json.MAPPER.writeValueAsBytes(problem));
    }

    @ExceptionHandler
    void reply(Exception failure, HttpServletRequest request, HttpServletResponse response) throws Exception {
        if (causes(failure).anyMatch(ProblemReplies::isHangUp)) {
            return;
        }
        if (response.isCommitted()) {
            // Part of a reply is out. Breaking the connection is the only way left to say that it is incomplete.
            throw failure;
        }
        response.reset();
        if (failure instanceof ErrorResponse error) {
            error.getHeaders().forEach((name, values) -> values.forEach(value -> response.addHeader(name, value)));
        }
        write(refusal(failure, request), response);
    }

    private static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause);
    }

    /**
     * Judges by the exception's type. Spring's own check reads the message, which may quote a user or be about the
     * database's socket.
     */
    private static boolean isHangUp(Throwable cause) {
        return cause instanceof ClientAbortException || cause instanceof AsyncRequestNotUsableException;
    }

    /** The pool gives no SQL state when it refuses to roll back on a connection that it has found broken. */
    private static boolean isOutage(Throwable cause) {
        if (cause instanceof SQLException sql) {
            return sql.getSQLState() == null || OUTAGE_STATES.stream().anyMatch(sql.getSQLState()::startsWith);
        }
        return cause instanceof DataAccessResourceFailureException || cause instanceof CannotCreateTransactionException;
    }

    private static ApiException refusal(Exception failure, HttpServletRequest request) {
        if (failure instanceof ApiException refusal) {
            return refusal;
        }
        if (failure instanceof InvalidRequestException invalid) {
            return new ApiException(
                    HttpStatus.BAD_REQUEST, invalid.code(), String.valueOf(invalid.getMessage()), invalid.field());
        }
        if (failure instanceof MethodArgumentTypeMismatchException mismatch) {
            return ApiException.invalid(mismatch.getName(), "cannot be \"" + mismatch.getValue() + "\"");
        }
        if (failure instanceof InvalidParameterException || failure instanceof HttpMessageNotReadableException) {
            return new ApiException(HttpStatus.BAD_REQUEST, "bad_request", "the query or the body cannot be decoded");
        }
        if (failure instanceof NoResourceFoundException || failure instanceof NoHandlerFoundException) {
            return new ApiException(
                    HttpStatus.NOT_FOUND, "no_such_route", "there is no route " + request.getRequestURI());
        }
        if (failure instanceof ErrorResponse error) {
            HttpStatus status = HttpStatus.valueOf(error.getStatusCode().value());
            return ApiException.of(status, requireNonNullElse(error.getBody().getDetail(), status.getReasonPhrase()));
        }
        LOG.error("{} {} failed", request.getMethod(), request.getRequestURI(), failure);
        if (causes(failure).anyMatch(ProblemReplies::isOutage)) {
            return ApiException.noAnswerFrom("the database");
        }
        return new ApiException(
                HttpStatus.INTERNAL_SERVER_ERROR,
                "internal_error",
                "the request failed; the service's log has the cause");
    }
}
