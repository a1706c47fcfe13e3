/** What both ends of a tunnel to a job's port share: its records, and the framing of its connections. */
package dev.weft.contracts.tunnel;
