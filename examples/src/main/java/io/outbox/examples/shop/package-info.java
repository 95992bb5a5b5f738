/** A small shop: all that an application writes to use Outbox. */
@NullMarked
package io.outbox.examples.shop;

import org.jspecify.annotations.NullMarked;
