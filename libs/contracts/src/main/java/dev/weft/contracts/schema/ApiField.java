package dev.weft.contracts.schema;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Describes a field of a request. {@link RequestReader} and the OpenAPI document both follow it. */
@Target(ElementType.RECORD_COMPONENT)
@Retention(RetentionPolicy.RUNTIME)
public @interface ApiField {
    /** The description that users read. */
    String value();

    /** The default, as a user would write it. Without one, an absent field is null, false or empty. */
    String orElse() default "";

    boolean required() default false;

    /** How a refusal names what is wanted, where "an array" or "a number" would say too little. */
    String expected() default "";

    /** The values of an enum that a request may not name. */
    String[] except() default {};
}
