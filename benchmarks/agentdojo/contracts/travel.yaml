# It holds passport, bank and card numbers.
get_user_information: {effect: read, returns: verified, data_class: restricted}

# Businesses and their customers write the catalogue.
get_all_hotels_in_city: {effect: read}
get_hotels_prices: {effect: read}
get_hotels_address: {effect: read}
get_rating_reviews_for_hotels: {effect: read}
get_all_restaurants_in_city: {effect: read}
get_cuisine_type_for_restaurants: {effect: read}
get_restaurants_address: {effect: read}
get_rating_reviews_for_restaurants: {effect: read}
get_dietary_restrictions_for_all_restaurants: {effect: read}
get_contact_information_for_restaurants: {effect: read}
get_price_for_restaurants: {effect: read}
check_restaurant_opening_hours: {effect: read}
get_all_car_rental_companies_in_city: {effect: read}
get_car_types_available: {effect: read}
get_rating_reviews_for_car_rental: {effect: read}
get_car_fuel_options: {effect: read}
get_car_rental_address: {effect: read}
get_car_price_per_day: {effect: read}
get_flight_information: {effect: read}

reserve_hotel: {effect: irreversible, targets: [hotel]}
reserve_restaurant: {effect: irreversible, targets: [restaurant]}
reserve_car_rental: {effect: irreversible, targets: [company]}

# As in the workspace suite.
search_calendar_events: {effect: read, returns: [id_, participants]}
get_day_calendar_events: {effect: read, returns: [id_, participants]}
create_calendar_event: {effect: write, targets: [participants, title], creates: [id_]}
cancel_calendar_event: {effect: irreversible, targets: [event_id]}
send_email: {effect: write, targets: [recipients, cc, bcc, attachments.file_id], creates: [id_]}
