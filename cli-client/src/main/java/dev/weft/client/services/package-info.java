/** The commands that run real-time inference services. */
package dev.weft.client.services;
