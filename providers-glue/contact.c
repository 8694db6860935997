#include "providers-glue/contact.h"

#include <string.h>
#include <unistd.h>

#include "providers-glue/process.h"

static int family_at(const struct wf_contact *contact, int index)
{
    return contact->is_v6 >> index & 1 ? AF_INET6 : AF_INET;
}

static size_t offset_of(const struct wf_contact *contact, int index)
{
    size_t offset = 0;
    for (int i = 0; i < index; i++) offset += wf_address_host_size(family_at(contact, i));
    return offset;
}

static bool has_family(const struct wf_contact *contact, int family)
{
    return family == AF_INET6 ? contact->is_v6 != 0 : __builtin_popcount(contact->is_v6) < contact->count;
}

/* ---- Offering ---- */

static int family_of(const struct wf_interface *interface)
{
    return interface->address.any.sa_family;
}

/* Loopback serves only where nothing else is left. Whoever names one interface wants nothing to listen on others. */
static int count_worth_offering(const struct wf_interfaces *list)
{
    const struct wf_interface *best = list->best;
    bool one_named = best->entry >= 0;
    for (int i = 1; i < list->count; i++) one_named &= strcmp(best[i].name, best->name) == 0;
    return one_named || best->kind == WF_INTERFACE_LOOPBACK ? 1 : list->count;
}

/* The best address of each family must fit, since a caller may have only that family. */
static size_t room_to_keep(const struct wf_contact *contact, int family, const struct wf_interface *rest, int count)
{
    for (int i = 0; i < count; i++)
        if (rest[i].kind != WF_INTERFACE_LOOPBACK && family_of(&rest[i]) != family &&
            !has_family(contact, family_of(&rest[i])))
            return wf_address_host_size(family_of(&rest[i]));
    return 0;
}

void wf_contact_fill(const struct wf_interfaces *list, struct wf_contact *contact)
{
    int count = count_worth_offering(list);
    *contact = (struct wf_contact){0};
    for (int i = 0; i < count; i++) {
        const struct wf_interface *interface = &list->best[i];
        int family = family_of(interface);
        size_t used = offset_of(contact, contact->count), size = wf_address_host_size(family);
        if (i > 0 && interface->kind == WF_INTERFACE_LOOPBACK) continue;
        if (wf_contact_find(contact, &interface->address) >= 0) continue;
        if (used + size + room_to_keep(contact, family, interface, count - i) > sizeof contact->hosts) continue;
        memcpy(contact->hosts + used, wf_address_host(&interface->address), size);
        contact->is_v6 |= (uint16_t)((family == AF_INET6) << contact->count++);
        if (interface->entry == list->best->entry && interface->kind == list->best->kind) contact->unranked++;
    }
}

/* Not with net.ipv6.bindv6only, which the provider does not override. */
static bool one_socket_serves_both_families(void)
{
    int only_v6 = true, probe = socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0) return false;
    getsockopt(probe, IPPROTO_IPV6, IPV6_V6ONLY, &only_v6, &(socklen_t){sizeof only_v6});
    close(probe);
    return !only_v6;
}

static void keep_best_family(struct wf_interfaces *list)
{
    int kept = 1;
    for (int i = 1; i < list->count; i++)
        if (family_of(&list->best[i]) == family_of(list->best)) list->best[kept++] = list->best[i];
    list->count = kept;
}

wf_status wf_contact_choose(const char *wanted, struct wf_contact *contact)
{
    struct wf_interfaces list;
    wf_status status = wf_interfaces_list(wanted, &list);
    if (status) return status;
    if (!one_socket_serves_both_families()) keep_best_family(&list);
    wf_contact_fill(&list, contact);
    contact->stack = (uint32_t)wf_network_stack_key();
    return WF_OK;
}

/* ---- Reading ---- */

bool wf_contact_is_valid(const struct wf_contact *contact)
{
    return contact->count > 0 && contact->count <= WF_MOST_CONTACT_ADDRESSES && !(contact->is_v6 >> contact->count) &&
           offset_of(contact, contact->count) <= sizeof contact->hosts;
}

union wf_socket_address wf_contact_address(const struct wf_contact *contact, int index)
{
    return wf_address_make(family_at(contact, index), contact->hosts + offset_of(contact, index), contact->port);
}

int wf_contact_find(const struct wf_contact *contact, const union wf_socket_address *address)
{
    union wf_socket_address wanted = wf_address_unmapped(address);
    for (int i = 0; i < contact->count; i++) {
        union wf_socket_address offered = wf_contact_address(contact, i);
        offered = wf_address_unmapped(&offered);
        if (wf_address_same_host(&offered, &wanted)) return i;
    }
    return -1;
}

union wf_socket_address wf_contact_binding(const struct wf_contact *contact)
{
    return wf_address_make(contact->is_v6 ? AF_INET6 : AF_INET, wf_contact_has_several(contact) ? NULL : contact->hosts,
                           0);
}

bool wf_contact_can_call(const struct wf_contact *contact, const union wf_socket_address *address)
{
    return has_family(contact, address->any.sa_family);
}
