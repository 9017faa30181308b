"""One small, fictional source file for each language that has a grammar."""

SAMPLES = {
    "shop/cart.py": '''\
"""Carts and their prices."""
import os.path, json as j
from . import tax
from ..money import Money, round_up as up
from shop.items import *

MAX_ITEMS = 50

@dataclass(frozen=True)
class Cart(Base, metaclass=Meta):
    """A shopper's cart.

    It holds items.
    """
    owner: str
    size = models.IntegerField(default=0)

    @app.get(
        "/total"
    )
    async def total(self, rate: float = 0) -> Money:
        def rounded(x):
            return up(x)
        return rounded(tax.apply(rate))
        # Not a part of the method.

# Empties a cart.
def _clear(cart): pass

urlpatterns = [path("carts/<int:id>/", views.show)]
''',
    "src/cart.js": """\
// Carts and their prices.

import tax, { round as up } from './tax.js'
import * as money from 'money'
export { Item } from './item'
const { join } = require('node:path')

/** A shopper's cart. */
export default class Cart extends Base {
  items = []
  onChange = () => notify()
  async total(rate) {
    function rounded(x) { return up(x) }
  }
  #hide() {}
}
export const clear = async (cart) => cart.reset()
export const View = memo(function (props) { return <Row /> })
export const store = createStore({ reset() {}, load: () => fetchAll() })
function* each() {}
exports.save = function (cart) {}
Cart.prototype.size = function () {}
app.get('/carts/:id', auth, showCart)
cache.get('key')
""",
    "src/cart.ts": """\
import type { Money } from '../money'
import fs = require('fs')

/**
 * What a cart holds.
 */
export interface Item extends Priced<Money>, Named {
  sku: string
  count?: number
  weigh(): number
}
export type Totals = { net: number; gross: number }
enum Size { Small, Large = 2 }
@Component({ selector: 'cart' })
export abstract class Cart<T> extends Base<T> implements Sized {
  @Input() private items: Item[] = []
  @Get(':id')
  total(rate: number): Money { return sum(this.items) }
  abstract clear(): void
}
namespace Tax { export function apply(x: number) {} }
export declare function load(id: string): Cart
export const save = <T,>(cart: Cart<T>): void => {}
""",
    "src/Row.tsx": """\
export const Row: FC<Props> = ({ item }) => <li><Price value={item.price} /></li>
export default function () { return <Row /> }
""",
    "shop/cart.go": """\
// Package shop prices carts.
package shop

import (
\t"fmt"
\tm "example.com/shop/money"
)

// Cart is a shopper's cart.
type Cart struct {
\tBase
\tOwner string `json:"owner"`
}
type Pricer interface { Total() int }
type ID = string

// Total adds up the items.
func (c *Cart[T]) Total(rate int) m.Money { return sum(c) }

func clear(c Cart) { mux.HandleFunc("GET /carts", listCarts) }
""",
    "src/cart.rs": """\
//! Carts and their prices.
use crate::money::{Money, round as up};
use std::fmt;
mod tax;

/// A shopper's cart.
#[derive(Debug, Clone)]
pub struct Cart { pub owner: String, size: u32 }
enum Size { Small, Large(u32) }
pub trait Priced: Sized { fn price(&self) -> Money; }
impl<T> Priced for Cart<T> {
    /// Adds up the items.
    fn price(&self) -> Money { sum(self) }
}
mod inner { pub fn clear() {} }
macro_rules! cart { () => {} }
type Id = u64;
""",
    "shop/Cart.java": """\
package shop;
import java.util.List;
import static shop.Tax.*;

/** A shopper's cart. */
@Entity
@Table(name = "carts")
public class Cart extends Base<Item> implements Priced, Sized {
    private List<Item> items;
    Cart() {}
    @GetMapping("/total")
    public Money total(int rate) { return sum(items); }
    enum Size { SMALL, LARGE }
}
interface Priced extends Named { Money price(); }
record Item(String sku, int count) {}
""",
    "src/cart.c": """\
#include <stdio.h>
#include "money.h"
#define TWICE(x) ((x) * 2)

/* A shopper's cart. */
struct cart { char *owner; int size; };
typedef struct { int count; } item;
enum size { SMALL, LARGE };
typedef int (*pricer)(int);
int clear(struct cart *c);

// Adds up the items.
static const char *
total(struct cart *c) { return sum(c); }
""",
    "src/cart.cpp": """\
#include "cart.h"
namespace shop {
/// A shopper's cart.
template <typename T>
class Cart : public Base<T>, Sized {
 public:
  Cart() {}
  ~Cart() {}
  int total(int rate) const;
  bool operator==(const Cart& other) { return true; }
 private:
  std::string owner;
};
int& Cart<T>::total(int rate) const { return sum(rate); }
using Id = int;
}
""",
    "Shop/Cart.cs": """\
using System.Linq;
using M = Shop.Money;
namespace Shop.Carts {
/// <summary>A shopper's cart.</summary>
[Table("carts")]
public class Cart : Base, IPriced {
    private int size;
    public string Owner { get; set; }
    public Cart() {}
    [HttpGet("total")]
    public Money Total(int rate) => Sum(rate);
}
interface IPriced { Money Price(); }
public record Item(string Sku, int Count);
enum Size { Small, Large }
}
""",
    "lib/cart.rb": """\
require 'json'
require_relative 'money'
module Shop
  # A shopper's cart.
  class Cart < Base
    attr_reader :owner
    # Adds up the items.
    def total(rate)
      sum(rate)
    end
    def self.build; end
  end
  class Tax::Rate; end
end
def clear; end
get '/carts', to: 'carts#index'
""",
    "src/Cart.php": """\
<?php
namespace Shop;
use Shop\\Money\\Money;
use Shop\\{Tax, Item as I};
require_once 'boot.php';

/** A shopper's cart. */
#[Entity(table: 'carts')]
class Cart extends Base implements Priced {
    private string $owner;
    public function total(int $rate): Money { return sum($rate); }
    private function hide() {}
}
interface Priced {}
trait Sized {}
enum Size { case Small; }
function clear($cart) {}
Route::get('/carts', [CartController::class, 'index']);
""",
    "shop/Cart.kt": """\
package shop
import shop.money.Money
import shop.tax.*

/** A shopper's cart. */
@Table(name = "carts")
data class Cart(val owner: String) : Base(), Priced {
    val size: Int = 0
    @Get("/total")
    fun total(rate: Int): Money { return sum(rate) }
    companion object {
        fun build() = Cart("")
    }
}
interface Priced {
    fun price(): Money
}
object Registry
enum class Size { SMALL, LARGE }
private fun Cart.clear() {}
typealias Id = String
""",
    "Shop/Cart.swift": """\
import Foundation

/// A shopper's cart.
@MainActor
public class Cart: Base, Priced {
    var owner: String = ""
    init() {}
    func total(rate: Int) -> Money { return sum(rate) }
}
struct Item { let sku: String }
enum Size { case small, large }
protocol Priced { func price() -> Money }
extension Cart { func clear() {} }
private func save() {}
typealias Id = String
""",
    "bin/cart.sh": """\
#!/bin/bash
# Prices carts.

source ./money.sh
. "$HOME/tax.sh"

# Adds up the items.
total() { sum "$1"; }
function clear-cart { :; }
""",
}
