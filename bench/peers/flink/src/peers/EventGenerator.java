package peers;

/** Makes the events of jobs/nexmark/generate.go, bit for bit, each from its number alone. */
final class EventGenerator {
  /** Of each epoch's events, the first is a person, the next are auctions, and the rest are bids. */
  static final int EPOCH = 50;

  static final int FIRST_CATEGORY = 10;

  private static final int AUCTIONS_PER_EPOCH = 3;
  private static final int PERSON_BYTES = 200, AUCTION_BYTES = 500, BID_BYTES = 100;
  private static final int FIRST_ID = 1000, CATEGORIES = 5;
  private static final int ACTIVE_PEOPLE = 1000, OPEN_AUCTIONS = 100, UNBORN = 10, HOT_EVERY = 100;
  private static final int EVENTS_PER_MILLI = 10;
  private static final long FIRST_TIME = 1_767_225_600_000L;
  private static final int TEXT_STARTS = 1 << 16, PRICE_STEPS = 1024;
  private static final String[] STATES = {"AZ", "CA", "ID", "OR", "WA", "WY"};
  private static final String[] CITIES = {
    "Phoenix", "Los Angeles", "San Francisco", "Boise", "Portland", "Bend", "Redmond", "Seattle", "Kent", "Cheyenne"
  };

  private final long seed;
  private final String letters, digits;
  private final long[] prices = new long[PRICE_STEPS + 1];
  private final Event event = new Event();
  private long random;

  EventGenerator(long seed) {
    this.seed = mixed(seed);
    StringBuilder someLetters = new StringBuilder(), someDigits = new StringBuilder();
    for (int i = 0; i < TEXT_STARTS + 2 * AUCTION_BYTES; i++) {
      someLetters.append((char) ('a' + below(26)));
      someDigits.append((char) ('0' + below(10)));
    }
    letters = someLetters.toString();
    digits = someDigits.toString();
    double price = 100;
    for (int i = 0; i <= PRICE_STEPS; i++, price *= 1.0135831333340657) {
      prices[i] = (long) price;
    }
  }

  static long timeOf(long n) {
    return FIRST_TIME + n / EVENTS_PER_MILLI;
  }

  /** The next call overwrites the event. */
  Event make(long epoch, int place) {
    long n = epoch * EPOCH + place;
    random = seed + n;
    if (place == 0) {
      person(n, epoch);
    } else if (place <= AUCTIONS_PER_EPOCH) {
      auction(n, epoch + 1, epoch * AUCTIONS_PER_EPOCH + place - 1);
    } else {
      bid(n, epoch + 1);
    }
    return event;
  }

  private void person(long n, long number) {
    event.kind = Event.PERSON;
    Event.Person p = event.person;
    p.id = FIRST_ID + number;
    p.at = timeOf(n);
    p.name = text(8, 8);
    p.email = text(3, 7).concat("@example.com");
    int card = (int) below(TEXT_STARTS);
    p.creditCard = digits.substring(card, card + 19);
    p.city = CITIES[(int) take(CITIES.length)];
    p.state = STATES[(int) take(STATES.length)];
    int used = p.name.length() + p.email.length() + p.creditCard.length() + p.city.length() + p.state.length();
    p.extra = padding(PERSON_BYTES - 8 - used);
  }

  private void auction(long n, long people, long number) {
    event.kind = Event.AUCTION;
    Event.Auction a = event.auction;
    a.id = FIRST_ID + number;
    a.at = timeOf(n);
    a.item = text(3, 17);
    a.description = text(3, 97);
    a.seller = somebody(people, 0);
    a.category = FIRST_CATEGORY + take(CATEGORIES);
    a.expires = a.at + 1 + below(2 * (timeOf(n + OPEN_AUCTIONS * EPOCH / AUCTIONS_PER_EPOCH) - a.at));
    a.initialBid = price();
    a.reserve = a.initialBid + price();
    a.extra = padding(AUCTION_BYTES - 48 - a.item.length() - a.description.length());
  }

  private void bid(long n, long people) {
    event.kind = Event.BID;
    Event.Bid b = event.bid;
    b.bidder = somebody(people, 1);
    long latest = people * AUCTIONS_PER_EPOCH - 1;
    long oldest = Math.max(0, latest - OPEN_AUCTIONS);
    long hot = take(2);
    long any = oldest + take(latest - oldest + 1 + UNBORN);
    // Arithmetic, since a branch on a coin's toss is mispredicted half the time.
    b.auction = FIRST_ID + any + hot * (latest / HOT_EVERY * HOT_EVERY - any);
    b.price = price();
    b.at = timeOf(n);
    b.extra = cut((BID_BYTES - 32) * 4 / 5, (BID_BYTES - 32) * 2 / 5 + 2);
  }

  private long somebody(long people, int offset) {
    long active = Math.min(people, ACTIVE_PEOPLE);
    long hot = (below(4) + 3) >> 2;
    long any = people - active + take(active + UNBORN);
    return FIRST_ID + any + hot * ((people - 1) / HOT_EVERY * HOT_EVERY + offset - any);
  }

  private long price() {
    int step = (int) below(PRICE_STEPS);
    return prices[step] + take(prices[step + 1] - prices[step]);
  }

  private String cut(int least, int spread) {
    int start = (int) take(TEXT_STARTS);
    return letters.substring(start, start + least + (int) take(spread));
  }

  private String text(int least, int spread) {
    random = mixed(random);
    return cut(least, spread);
  }

  private String padding(int length) {
    return text(length - length / 5, length / 5 * 2 + 1);
  }

  /** Returns the high half of an unsigned product, and keeps the low half. */
  private long take(long n) {
    long high = Math.multiplyHigh(random, n) + (random >> 63 & n);
    random *= n;
    return high;
  }

  private long below(long n) {
    random = mixed(random);
    return take(n);
  }

  /** A step of SplitMix64. */
  private static long mixed(long r) {
    r += 0x9e3779b97f4a7c15L;
    r = (r ^ r >>> 30) * 0xbf58476d1ce4e5b9L;
    r = (r ^ r >>> 27) * 0x94d049bb133111ebL;
    return r ^ r >>> 31;
  }
}
