/** What every service shares: its start-up, background threads and health. */
package dev.weft.platform;
