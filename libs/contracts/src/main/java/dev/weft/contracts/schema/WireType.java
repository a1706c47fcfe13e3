package dev.weft.contracts.schema;

import static java.util.Objects.requireNonNull;

import dev.weft.contracts.json.WireName;
import java.lang.annotation.Annotation;
import java.lang.invoke.MethodType;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.ParameterizedType;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The type of a field or of its elements, with the annotations that bound it.
 *
 * @param raw the boxed class, for a primitive
 * @param arguments a list's element type, or a map's key and value types
 */
public record WireType(Class<?> raw, List<WireType> arguments, AnnotatedType annotated) {
    static WireType of(AnnotatedType type) {
        if (type instanceof AnnotatedParameterizedType generic) {
            return new WireType(
                    (Class<?>) ((ParameterizedType) type.getType()).getRawType(),
                    Stream.of(generic.getAnnotatedActualTypeArguments())
                            .map(WireType::of)
                            .toList(),
                    type);
        }
        return new WireType(
                MethodType.methodType((Class<?>) type.getType()).wrap().returnType(), List.of(), type);
    }

    /** Of a list's elements or a map's values. */
    public WireType element() {
        return arguments.get(arguments.size() - 1);
    }

    public boolean isNullable() {
        return annotated.isAnnotationPresent(Nullable.class);
    }

    /** Whether it is a string in JSON. */
    public boolean isText() {
        return raw == String.class
                || raw == Duration.class
                || raw == Instant.class
                || raw == ZoneId.class
                || raw.isEnum();
    }

    /** Whether a plain number may stand for this record. */
    public boolean acceptsNumber() {
        return raw.isAnnotationPresent(ApiObject.class)
                && raw.getAnnotation(ApiObject.class).orNumber();
    }

    /** An enum's values as they are spelled in JSON. */
    public List<String> choices() {
        return Stream.of(raw.getEnumConstants())
                .map(constant -> ((WireName) constant).wireName())
                .toList();
    }

    /** The most elements that this list or map may have in a request. */
    public long maxEntries() {
        return annotated.isAnnotationPresent(Bounds.class) ? rule(Bounds.class).max() : JsonField.MAX_ENTRIES;
    }

    /** The annotation that bounds a value of this type. No value of a request may be without one. */
    public <A extends Annotation> A rule(Class<A> kind) {
        return requireNonNull(annotated.getAnnotation(kind), () -> annotated + " needs @" + kind.getSimpleName());
    }
}
