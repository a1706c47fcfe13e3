/** Saves a stack to one file, and makes a stack from such a file. */
package dev.weft.stack.backup;
