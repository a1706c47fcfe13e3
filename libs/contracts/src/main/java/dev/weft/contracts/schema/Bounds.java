package dev.weft.contracts.schema;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The smallest and the largest value of a number. On a list, {@code max} is its greatest length. On a record, they bound the plain number that may stand for it. */
@Target(ElementType.TYPE_USE)
@Retention(RetentionPolicy.RUNTIME)
public @interface Bounds {
    long min() default 0;

    long max() default Integer.MAX_VALUE;

    /** Whether a fraction must be above {@code min}, and may not equal it. */
    boolean aboveMin() default false;

    /** Whether a fraction must be below {@code max}. */
    boolean belowMax() default false;
}
