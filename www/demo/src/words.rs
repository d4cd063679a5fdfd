//! Everything that the desk says, in English and in (model-written) Simplified Chinese.

#[derive(Clone, Copy, Debug)]
pub struct Words {
    pub english: &'static str,
    chinese: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lang {
    English,
    Chinese,
}

impl Lang {
    pub const ALL: [Self; 2] = [Self::English, Self::Chinese];

    /// Reads a language tag, or the first of a list.
    pub fn find(tags: &str) -> Option<Self> {
        let primary = tags.split(['-', '_', ',', ';']).next()?.trim();
        Self::ALL.into_iter().find(|lang| lang.tag()[..2].eq_ignore_ascii_case(primary))
    }

    pub fn tag(self) -> &'static str {
        self.say(TAG)
    }

    pub fn say(self, words: Words) -> &'static str {
        match self {
            Self::English => words.english,
            Self::Chinese => words.chinese,
        }
    }

    /// Puts `value` where the words have `{}`.
    pub fn fill(self, words: Words, value: impl std::fmt::Display) -> String {
        self.say(words).replace("{}", &value.to_string())
    }
}

macro_rules! words {
    ($($name:ident $english:literal $chinese:literal)*) => {
        $(pub const $name: Words = Words { english: $english, chinese: $chinese };)*
    };
}

words! {
    TAG "en" "zh-CN"
    LANGUAGE "English" "中文"
    DESK "Order desk" "订单台"

    HEADLINE "Two people, one order, one editor at a time" "两个人，一张订单，同一时间只有一人编辑"
    PITCH "Alice opened it first, so Bob has to wait. Close Alice’s tab and watch Bob’s form open."
        "Alice 先打开了订单，所以 Bob 需要等待。关闭 Alice 的标签页，Bob 的表单会立即解锁。"
    BROWSER_OF "{}’s browser" "{} 的浏览器"
    CLOSE_TAB "Close tab" "关闭标签页"
    TAB_CLOSED "{} closed the tab." "{} 已关闭标签页。"
    REOPEN_TAB "Open it again" "重新打开"
    OWN_WINDOW "Open in a new window" "在新窗口中打开"
    TRY_ASKING "Ask for it" "请求编辑"
    TRY_ASKING_HOW "As Bob, wait in line, ask Alice, or take over. Nobody loses typed text."
        "以 Bob 的身份排队、向 Alice 请求或直接接管。已输入的内容不会丢失。"
    TRY_LIST "Watch the list" "查看列表"
    TRY_LIST_HOW "Open Orders on one side. It shows who is editing what, as it happens."
        "在任意一侧打开订单列表，即可实时看到谁在编辑哪张订单。"
    TRY_CHECKOUT "Leave a checkout" "中途放弃结账"
    TRY_CHECKOUT_HOW "Reserve stock and pay, then cancel, or walk away for three minutes. Every step is undone."
        "预留库存并付款，然后取消，或离开三分钟。每一步都会被撤销。"

    CONSOLE "Admin console" "管理控制台"
    SIGN_OUT "Sign out" "退出登录"
    SIGN_IN "Sign in as {}" "以 {} 的身份登录"
    SIDE_BY_SIDE "Go to the front page" "返回首页"

    ORDERS "Orders" "订单"
    ORDER "Order #{}" "订单 #{}"
    NEW_ORDER "New order" "新建订单"
    NO_ORDERS "There are no orders." "暂无订单。"
    NUMBER "Order" "订单号"
    CUSTOMER "Customer" "客户"
    ADDRESS "Delivery address" "收货地址"
    ITEM "Item" "商品"
    TOTAL "Total" "合计"
    STATUS "Status" "状态"
    IN_USE "In use" "使用情况"
    DRAFT "Draft" "草稿"
    RESERVED "Reserved" "已预留"
    PAID "Paid" "已付款"
    CONFIRMED "Confirmed" "已确认"

    DETAILS "Details" "详情"
    NOTES "Notes" "备注"
    NOTES_LABEL "Notes for the warehouse" "给仓库的备注"
    SAVE "Save" "保存"
    SAVE_AND_CLOSE "Save and close" "保存并关闭"
    DELETE "Delete" "删除"
    SAVED "Saved." "已保存。"
    SAVES_ITSELF "Saves as you type." "输入时自动保存。"
    UNSAVED "Not saved yet…" "尚未保存…"
    SAVE_FAILED "Not saved. Your text is still here." "未能保存，您输入的内容仍在。"
    DELETED "The order was deleted." "订单已删除。"

    CHECKOUT "Checkout" "结账"
    RESERVE "Reserve stock" "预留库存"
    PAY "Take payment" "收款"
    CONFIRM "Confirm" "确认"
    QUANTITY "Quantity" "数量"
    IN_STOCK "{} more in stock" "库存还有 {} 件"
    CARD "Card" "银行卡"
    AVAILABLE "{} available" "可用余额 {}"
    BACK "Back" "上一步"
    CANCEL "Cancel checkout" "取消结账"
    CANCELLED "The checkout was cancelled. Any stock and money go back." "结账已取消，库存和款项将退回。"
    UNDOING "An unfinished checkout is being undone…" "正在撤销未完成的结账…"
    STUCK "An unfinished checkout could not be undone. Retry or resolve it in the admin console."
        "未完成的结账无法撤销，请在管理控制台中重试或处理。"
    THANKS "The order is confirmed and paid." "订单已确认并付款。"

    CUSTOMER_NEEDED "Enter the customer’s name." "请输入客户名称。"
    QUANTITY_NEEDED "Enter a whole number of 1 or more." "请输入不小于 1 的整数。"
    CARD_NEEDED "Choose a card." "请选择银行卡。"
    OUT_OF_STOCK "There are not that many in stock." "库存不足。"
    DECLINED "The card was declined. Nothing was charged to it." "银行卡被拒绝，未扣款。"
    NOT_A_DRAFT "Only a draft can be deleted." "只能删除草稿。"
    STEP_GIVEN_UP "This step took too long and was given up. It changed nothing." "此步骤耗时过长，已被放弃，未做任何更改。"
    CHANGED "Not saved: the order has changed since you opened it." "未保存：订单在您打开后已被更改。"
    NOT_YOURS "Not saved: this page did not hold the order’s lock." "未保存：此页面未持有该订单的锁。"
    OUT_OF_TURN "The checkout is no longer at this step." "结账已不在此步骤。"
    SEE_LATEST "See the latest" "查看最新内容"
    UNAVAILABLE "The lock service cannot be reached. Please try again." "无法连接锁服务，请重试。"
    BROKEN "Something went wrong. The demo’s log says what." "出错了，详情请查看演示程序的日志。"
    NOT_FOUND "There is no such page or order." "页面或订单不存在。"
    SIGNED_OUT "You are signed out." "您已退出登录。"
}
