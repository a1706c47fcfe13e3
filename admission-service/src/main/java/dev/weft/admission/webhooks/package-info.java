/** Delivers the events of a queue's jobs to its webhook: signed, in order and at least once. */
package dev.weft.admission.webhooks;
