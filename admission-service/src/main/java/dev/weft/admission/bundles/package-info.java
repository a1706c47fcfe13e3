/** Stores the code that users upload. */
package dev.weft.admission.bundles;
