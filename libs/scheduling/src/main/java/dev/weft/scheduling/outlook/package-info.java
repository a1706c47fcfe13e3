/** What users are told of a pool: why each job waits, and when and where it is likely to run. */
package dev.weft.scheduling.outlook;
