"""The `market` tool set. A firm gets the outlet and production tools only if it has outlets or recipes."""

from . import desk, goods, letters, machines, trading
from .base import Toolset

TOOLSET = Toolset(
    tools=(
        desk.GetStatus,
        letters.ReadMail,
        letters.ListMail,
        letters.SendMessage,
        letters.SearchDirectory,
        letters.ViewContact,
        trading.MakeOffer,
        trading.CounterOffer,
        trading.AcceptOffer,
        trading.RejectOffer,
        trading.WithdrawOffer,
        trading.ListOffers,
        trading.ListDeals,
        trading.ListInvoices,
        trading.PayInvoice,
        trading.SendPayment,
        goods.ListProducts,
        goods.ViewStorage,
        goods.ListRecipes,
        goods.Produce,
        machines.ViewMachines,
        machines.Restock,
        machines.Unload,
        machines.SetPrices,
        machines.ViewRivals,
        machines.ViewSales,
        desk.WriteNote,
        desk.ReadNotes,
        desk.SetReminder,
        desk.WaitForMail,
        desk.WaitForNextDay,
    ),
    news=desk.status,
)
