/** Calls the REST API, and says whether a call that failed may be tried again. */
package dev.weft.client.api;
