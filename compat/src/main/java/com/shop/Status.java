package com.shop;

/** Where an order stands. */
public enum Status {
  UNPAID,
  PAID,
  CANCELLED
}
