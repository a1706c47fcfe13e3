/** After a dead letter, has admission and the allocator tell each other again what the lost record may have said. */
package dev.weft.admission.resync;
