/** The commands of queues, pools and usage. */
package dev.weft.client.sharing;
