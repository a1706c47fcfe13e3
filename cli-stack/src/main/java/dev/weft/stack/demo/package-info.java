/** The service of {@code weft up --demo}, its traffic, and the spot jobs that borrow its GPUs. */
package dev.weft.stack.demo;
