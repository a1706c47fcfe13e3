/** Creates a data folder, sets its permissions, and locks it for one process. */
package dev.weft.stack.folder;
