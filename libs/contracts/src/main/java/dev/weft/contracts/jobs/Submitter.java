package dev.weft.contracts.jobs;

import org.jspecify.annotations.Nullable;

/** Who owns a job or a service, and whether they submitted it as an admin. */
public record Submitter(String user, boolean admin) {
    /** The user of the stack's own token. */
    private static final String FIRST_ADMIN = "admin";

    /**
     * Work that was stored before roles were recorded counts as an admin's only if its user is the one of admin.token.
     */
    public static Submitter of(String user, @Nullable Boolean admin) {
        return new Submitter(user, admin == null ? user.equals(FIRST_ADMIN) : admin);
    }
}
