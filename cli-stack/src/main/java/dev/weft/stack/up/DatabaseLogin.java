package dev.weft.stack.up;

/** How the services reach PostgreSQL. */
record DatabaseLogin(String url, String user, String password) {}
