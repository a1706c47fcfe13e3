package dev.weft.simulation;

import java.util.function.Supplier;

/** What must hold whatever the faults. */
enum Invariant {
    ONE_OWNER_FOR_EACH_GPU,
    FRACTIONS_FIT_THEIR_GPU,
    CORES_AND_MEMORY_FIT_THEIR_HOST,
    ONE_OWNER_FOR_EACH_PORT,
    AN_OLD_EXECUTOR_GETS_ONLY_WHOLE_GPUS,
    NO_ATTEMPT_STARTS_TWICE,
    NO_CAP_IS_PASSED,
    A_JOB_RUNS_ONCE,
    HEALTHY_WORK_IS_NOT_KILLED,
    A_JOB_RESUMES_WHERE_IT_SAVED,
    A_GRANTED_TIME_LIMIT_HOLDS,
    ENDINGS_ARE_TRUE,
    THE_LEDGER_ADDS_UP,
    EVERY_JOB_ENDS,
    NOBODY_STARVES,
    NOTHING_THROWS;

    /** An error, so that no production code catches it. */
    static final class Broken extends Error {
        private static final long serialVersionUID = 1;

        Broken(Invariant promise, String detail, Throwable cause) {
            super(promise + ": " + detail, cause);
        }
    }

    void require(boolean kept, Supplier<String> detail) {
        if (!kept) {
            throw new Broken(this, detail.get(), null);
        }
    }
}
