package com.shop;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;

/** An object of ten fields, of the kind that services put on queues. */
public class Order implements Serializable {
  private static final long serialVersionUID = 1;

  public long id;
  public String number;
  public Long customerId;
  public int quantity;
  public double price;
  public boolean gift;
  public Date createdAt;
  public Status status;
  public String note;
  @SuppressWarnings("serial")
  public List<String> tags;

  public static Order sample(long id) {
    Order order = new Order();
    order.id = id;
    order.number = "SO-2024-000123";
    order.customerId = 9007199254740993L;
    order.quantity = 3;
    order.price = 19.99;
    order.gift = true;
    order.createdAt = new Date(1700000000123L);
    order.status = Status.UNPAID;
    order.note = "leave at the door";
    order.tags = new ArrayList<>(List.of("express", "fragile"));
    return order;
  }
}
