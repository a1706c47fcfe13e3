package dev.weft.contracts.schema;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Describes a record that is a request's body, or an object in one. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
public @interface ApiObject {
    String description() default "";

    /** A whole body. The OpenAPI document shows it, and so does the refusal of a body that is no object. */
    String example() default "{}";

    /** Whether a plain number may be given instead of the object, and then stands for each of its fields. */
    boolean orNumber() default false;

    /** Follows the refusal of such a number between 0 and 1. */
    String hintForFraction() default "";
}
