package dev.weft.client.console;

import picocli.CommandLine.ITypeConverter;

/** Reads one name of an option's list. People write a space after a comma, and it is no part of the name. */
public final class ListedName implements ITypeConverter<String> {
    @Override
    public String convert(String name) {
        return name.strip();
    }
}
