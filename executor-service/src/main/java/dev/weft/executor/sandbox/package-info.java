/** Works out which files and devices a process job sees, as the mounts from which its supervisor makes a sandbox. */
package dev.weft.executor.sandbox;
