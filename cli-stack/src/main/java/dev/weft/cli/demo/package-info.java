/**
 * The demo service's server, whose class name must not change because stacks have stored it in that service's command.
 */
package dev.weft.cli.demo;
