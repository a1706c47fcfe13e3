/** {@code weft apply}, which is not in the client because it checks files with the admission service's readers. */
package dev.weft.client.apply;
