/** The commands that send code to the stack, and copy a job's files back. */
package dev.weft.client.files;
