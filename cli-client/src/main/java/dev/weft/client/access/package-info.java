/** The commands of tokens, secrets and the audit log. */
package dev.weft.client.access;
