/** Reads tables as people, spreadsheets and databases save them, whatever the rows are about. */
package dev.weft.tables;
