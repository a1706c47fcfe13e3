package dev.weft.contracts.schema;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The longest that a duration may be. The shortest is a second, unless it may be zero. */
@Target(ElementType.TYPE_USE)
@Retention(RetentionPolicy.RUNTIME)
public @interface DurationBounds {
    /** In a spelling of {@link dev.weft.contracts.json.Durations}. */
    String max() default "3650d";

    boolean fromZero() default false;
}
