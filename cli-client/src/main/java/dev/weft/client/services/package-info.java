/** The commands that run real-time inference services and report their traffic. */
package dev.weft.client.services;
