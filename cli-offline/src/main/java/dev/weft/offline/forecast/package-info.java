/** {@code weft forecast}: the traffic forecaster, tried on a file. */
package dev.weft.offline.forecast;
