// Command invoices joins orders with their customers, through a source and a sink of its own.
package main

import (
	"errors"
	"flag"
	"strconv"

	"github.com/sluice-engine/sluice/dataflow"
	op "github.com/sluice-engine/sluice/operators"
)

// Customer is a row of the customers' file.
type Customer struct {
	ID   int64
	Name string
}

// Order is a row of the orders' file.
type Order struct{ Number, Customer, Cents int64 }

// Invoice is an order with its customer's name, which is empty if there is no such customer.
type Invoice struct {
	Order    int64  `json:"order"`
	Customer string `json:"customer,omitempty"`
	Cents    int64  `json:"cents"`
}

func main() {
	orders := flag.String("orders", "", "the `file` of orders, as number,customer,cents")
	customers := flag.String("customers", "", "the `file` of customers, as id,name")
	output := flag.String("output", "", "a new or empty `folder` for the invoices")

	dataflow.Main(func(env *dataflow.Env) error {
		if *orders == "" || *customers == "" || *output == "" {
			return dataflow.Usagef("--orders, --customers and --output are required")
		}
		dataflow.WriteCommitted(bill(env, *orders, *customers), jsonLines[Invoice]{*output})
		return nil
	})
}

func bill(env *dataflow.Env, ordersPath, customersPath string) dataflow.DataSet[Invoice] {
	orders := dataflow.Read(env, csvFile[Order]{ordersPath, []string{"number", "customer", "cents"}, parseOrder}, dataflow.Name("orders"))
	customers := dataflow.Read(env, csvFile[Customer]{customersPath, []string{"id", "name"}, parseCustomer}, dataflow.Name("customers"))

	byBuyer := op.KeyBy(orders, func(o Order) int64 { return o.Customer })
	byID := op.KeyBy(customers, func(c Customer) int64 { return c.ID })
	return op.LeftJoin(byBuyer, byID, func(o Order, c op.Optional[Customer]) Invoice {
		return Invoice{o.Number, c.Value.Name, o.Cents}
	})
}

func parseOrder(row []string) (Order, error) {
	number, numberErr := strconv.ParseInt(row[0], 10, 64)
	customer, customerErr := strconv.ParseInt(row[1], 10, 64)
	cents, centsErr := strconv.ParseInt(row[2], 10, 64)
	return Order{number, customer, cents}, errors.Join(numberErr, customerErr, centsErr)
}

func parseCustomer(row []string) (Customer, error) {
	id, err := strconv.ParseInt(row[0], 10, 64)
	return Customer{id, row[1]}, err
}
