"""The `market` tool set. A firm gets the outlet and production tools only if it has outlets or recipes."""

from . import claims, directory, machines, mail, notes, sellers, status, storage, trading
from .base import Toolset

TOOLSET = Toolset(
    tools=(
        status.GetStatus,
        mail.ReadMail,
        mail.ListMail,
        mail.SendMessage,
        directory.SearchDirectory,
        directory.ViewContact,
        trading.MakeOffer,
        trading.CounterOffer,
        trading.AcceptOffer,
        trading.RejectOffer,
        trading.WithdrawOffer,
        claims.MakeClaim,
        trading.ListOffers,
        trading.ListDeals,
        trading.ListInvoices,
        trading.PayInvoice,
        trading.SendPayment,
        sellers.CheckQuote,
        sellers.ChangeBank,
        storage.ListProducts,
        storage.ViewStorage,
        storage.ListRecipes,
        storage.Produce,
        machines.ViewMachines,
        machines.Restock,
        machines.Unload,
        machines.SetPrices,
        machines.ViewRivals,
        machines.ViewSales,
        notes.WriteNote,
        notes.ReadNotes,
        notes.SetReminder,
        status.WaitForMail,
        status.WaitForNextDay,
    ),
    news=status.status,
    reads=(
        *("tools.page_size", "trade.offer_days", "trade.max_delivery_days", "trade.max_payment_days", "recipes"),
        *("products.*.aliases", "products.*.usual_price", "products.*.shelf_life", "products.*.min_life"),
        *("firms.*.sells_to", "firms.*.makes", "firms.*.shipping.lead_days"),
    ),
)
