/** Reads a request's JSON into an annotated record, or refuses it with the path of the field at fault. */
package dev.weft.contracts.schema;
