/** Draws plans as SVG images. */
package dev.weft.offline.svg;
