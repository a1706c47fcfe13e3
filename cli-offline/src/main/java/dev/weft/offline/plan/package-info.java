/** The commands that plan scenario files, with no stack running. */
package dev.weft.offline.plan;
